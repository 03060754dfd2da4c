"""Setting a farm up (`init`, from `interview`) and checking it (`doctor`)."""
