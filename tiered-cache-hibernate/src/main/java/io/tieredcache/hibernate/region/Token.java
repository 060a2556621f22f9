package io.tieredcache.hibernate.region;

/** A random value that stands for one state of a table or row: see {@link TokenStamps}. */
public interface Token {}
