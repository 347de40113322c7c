#version 460
int none() { return; } // error
void some() { return 1; } // error
int never() {} // error
void main() {
    int i;
    break; // error
    continue; // error
    discard; // error
    if (i) {} // error
    switch (1.0) { default: break; } // error
    switch (i) {
    case 1:
    case 1: // error
    case i: // error
        break;
    }
    int i; // error
    for (int j = 0; j < 2; j++) { int j; } // error
    { int inner; }
    inner = 1; // error
}
// ---- result
2:14: error [control-flow]: this function must return a value
3:15: error [control-flow]: a `void` function cannot return a value
4:5: error [function]: `never` never returns a value
7:5: error [control-flow]: `break` must be in a loop or a switch
8:5: error [control-flow]: `continue` must be in a loop
9:5: error [unavailable]: `discard` is not available in the compute stage
10:9: error [type-mismatch]: expected `bool`, but this is `int`
11:13: error [type-mismatch]: a switch needs an integer
14:5: error [control-flow]: the switch already has this label
15:10: error [not-constant]: a label must be a constant integer expression
18:9: error [redeclared]: `i` is already declared in this scope
19:39: error [redeclared]: `j` is already declared in this scope
21:5: error [undeclared]: `inner` is not declared
