"""Choose pairs by outcome over several cohorts, and test the choice on each cohort left out."""
