"""What the YOLO networks minimise."""
