"""The study of Shwartz-Ziv and Armon."""
