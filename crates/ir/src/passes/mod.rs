//! Passes. Each is one file with one entry function, and says what holds before and after it.
