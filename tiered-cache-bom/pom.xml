<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tieredcache</groupId>
    <artifactId>tiered-cache-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>tiered-cache-bom</artifactId>
  <packaging>pom</packaging>
  <name>Tiered Cache BOM</name>
  <description>One version for all of Tiered Cache's modules</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.tieredcache</groupId>
        <artifactId>tiered-cache-cli</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tieredcache</groupId>
        <artifactId>tiered-cache-config</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tieredcache</groupId>
        <artifactId>tiered-cache-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tieredcache</groupId>
        <artifactId>tiered-cache-hibernate</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tieredcache</groupId>
        <artifactId>tiered-cache-jcache</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tieredcache</groupId>
        <artifactId>tiered-cache-kafka-sync</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tieredcache</groupId>
        <artifactId>tiered-cache-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tieredcache</groupId>
        <artifactId>tiered-cache-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <!-- Drops the parent, whose versions of other libraries must not bind an application. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <configuration>
          <pomElements>
            <dependencies>remove</dependencies>
            <dependencyManagement>interpolate</dependencyManagement>
          </pomElements>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
