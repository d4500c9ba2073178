"""Own, relevant, promo and sentiment: the model's priors, moved by the user's labels."""
