"""Views of a table: as it stands, or changed to test what a model relies on."""
