"""Fish-health monitor: cameras and water probes in, alarms and daily reports out."""
