<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tieredcache</groupId>
    <artifactId>tiered-cache-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>tiered-cache-jcache</artifactId>
  <name>Tiered Cache JCache</name>
  <description>The JCache (JSR-107) provider</description>

  <properties>
    <jcache.version>1.1.1</jcache.version>
    <!-- The TCK mostly waits, so it starts early and the other tests run beside it. -->
    <forkCount>2</forkCount>
    <surefire.runOrder>alphabetical</surefire.runOrder>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-config</artifactId>
    </dependency>
    <dependency>
      <groupId>javax.cache</groupId>
      <artifactId>cache-api</artifactId>
      <version>${jcache.version}</version>
    </dependency>
    <dependency>
      <groupId>org.hibernate.orm</groupId>
      <artifactId>hibernate-core</artifactId>
      <version>${hibernate6.version}</version>
      <scope>provided</scope>
      <optional>true</optional>
    </dependency>

    <dependency>
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-kafka-sync</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>javax.cache</groupId>
      <artifactId>cache-tests</artifactId>
      <version>${jcache.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>javax.cache</groupId>
      <artifactId>cache-tests</artifactId>
      <version>${jcache.version}</version>
      <classifier>tests</classifier>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hamcrest</groupId>
      <artifactId>hamcrest</artifactId>
      <version>2.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-context-support</artifactId>
      <version>7.1.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
