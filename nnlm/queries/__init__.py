"""Questions for a trained model. Each returns values, and `printing` words them."""
