"""The course's maths, the plugin protocols, and the model that holds the weights."""
