"""Indian motor, health, property and life claims, some of them fraudulent."""
