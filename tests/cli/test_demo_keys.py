"""The part of ``tests/compatibility`` that needs the demo, which runs once for this folder."""

import json

import surface


def test_the_demos_json_output_keeps_its_released_keys(demo_run):
    released = surface.released()["json"]["demo"]
    assert list(surface.lost_keys(released, json.loads(demo_run[1].stdout))) == []
