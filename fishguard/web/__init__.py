"""The page for the phone, /healthz and /metrics."""
