package com.example.closed;

import java.util.BitSet;

/** The module does not open this package. */
public record Stock(int count, BitSet shelves) {}
