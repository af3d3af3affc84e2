"""The stages of a method: representation, fold transform, balance and learner."""
