uint square(uint n) { return n * n; }
