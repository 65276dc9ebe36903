int spare = 9;  // in the archive, and in no program
