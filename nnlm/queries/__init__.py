"""Questions for a trained model. Each returns values; `text` puts them in the course's words."""
