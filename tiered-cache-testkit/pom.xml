<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tieredcache</groupId>
    <artifactId>tiered-cache-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>tiered-cache-testkit</artifactId>
  <description>Starts real Redis and Kafka, and cuts, freezes and delays their links</description>

  <properties>
    <module.name>io.tieredcache.testkit</module.name>
  </properties>
</project>
