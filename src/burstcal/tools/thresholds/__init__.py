"""`thresholds`: cut-offs on a classifier's own scale, from checked detections."""
