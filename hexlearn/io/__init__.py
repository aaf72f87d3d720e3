"""Opening files, tables, XML and safe writes. Nothing here knows of labels or models."""
