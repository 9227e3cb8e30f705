"""When nothing has changed, `install` and `status` repeat their last answer in place of working it out again."""
