"""Statistics over plain arrays. The survival functions give the answers of R's survival package."""
