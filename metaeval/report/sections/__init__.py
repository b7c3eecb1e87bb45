"""The parts of a report, each made from the tables that it shows."""
