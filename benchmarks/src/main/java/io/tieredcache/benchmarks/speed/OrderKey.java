package io.tieredcache.benchmarks.speed;

import jakarta.persistence.Embeddable;
import java.io.Serializable;

/** A composite key. JetCache needs it to be serializable. */
@Embeddable
public record OrderKey(String tenant, long number) implements Serializable {}
