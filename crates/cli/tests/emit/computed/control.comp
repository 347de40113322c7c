#version 450
// Fall-through, loops whose steps are not expressions, and exits from within a switch.
layout(binding = 0) buffer Data { int words[]; };

int classify(int x) {
    int sum = 0;
    switch (x) {
    case 1: { int t = x * 3; sum += t; }
    case 2: sum += 20; if (words[1] > 3) break;
    default: { int t = sum + 1; sum += t; }
    case 5: case 6: sum += 500; break;
    case 7: return -1;
    }
    return sum;
}

int search(int limit) {
    for (int i = 0; i < 8; i++) {
        for (int j = 0; ; j++) {
            switch (j) {
            case 2: continue;
            case 6: break;
            default: if (i * j > limit) return i * 10 + j; continue;
            }
            break;
        }
    }
    return 0;
}

void main() {
    for (int i = 0; i < 8; i++) words[8 + i] = classify(i);
    words[16] = search(words[2] * 3);
    int n = 0, kept;
    for (int i = 0, j = 9; i < j; i += i > 2 && words[3] > 0 ? n++ + 1 : 1, j--) {
        if (i == 1) continue;
        if (i > 0) words[17] += kept;
        kept = i + j;
    }
    do {
        if (++n == 3) continue;
        words[18] += n;
    } while (n < 6 && words[18]++ < 100);
    while (n-- > 0 && words[19] < 50) words[19] += n;
}
