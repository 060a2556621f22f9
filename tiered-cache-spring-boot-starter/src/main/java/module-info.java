// Tiered Cache behind Spring's cache annotations, configured by Spring Boot.
// It is open, since Spring reflects on its beans and the codecs on its keys.
open module io.tieredcache.spring {
  requires transitive io.tieredcache.config;
  requires com.github.benmanes.caffeine;
  requires com.google.common;
  requires java.desktop;
  requires java.sql;
  requires org.reactivestreams;
  requires org.slf4j;
  requires spring.aop;
  requires spring.beans;
  requires spring.boot;
  requires spring.boot.autoconfigure;
  requires spring.context;
  requires spring.core;
  requires spring.expression;
  requires spring.tx;
  requires static cache.api;
  requires static com.fasterxml.jackson.annotation;
  requires static com.google.errorprone.annotations;
  requires static jakarta.persistence;
  requires static jakarta.servlet;
  requires static micrometer.core;
  requires static micrometer.observation;
  requires static reactor.core;
  requires static spring.boot.actuator;
  requires static spring.boot.actuator.autoconfigure;
  requires static spring.boot.docker.compose;
  requires static spring.boot.health;
  requires static spring.boot.testcontainers;
  requires static spring.context.support;
  requires static spring.orm;
  requires static spring.web;
  requires static spring.webflux;
  requires static testcontainers;

  exports io.tieredcache.spring;
}
