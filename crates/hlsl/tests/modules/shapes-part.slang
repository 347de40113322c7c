implementing shapes;

public float unit() { return helper(); }
