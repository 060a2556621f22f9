package io.tieredcache.hibernate.internal.region;

/** A random value that stands for one state of a table or row: see {@link TokenStore}. */
public interface Token {}
