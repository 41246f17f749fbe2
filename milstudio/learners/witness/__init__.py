"""WitnessMIL, this project's own learner, for bags in which one or two instances decide."""
