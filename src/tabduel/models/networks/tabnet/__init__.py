"""TabNet (Arik and Pfister): sequential sparse attention over a table's columns."""
