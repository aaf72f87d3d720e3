"""Missing implications and exclusions: candidates, evidence, calibration, safety, exports."""
