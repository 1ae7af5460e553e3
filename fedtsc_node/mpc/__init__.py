"""Secret-shared arrays and their operations, for any number of parties."""
