<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tieredcache</groupId>
    <artifactId>tiered-cache-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>tiered-cache-config</artifactId>
  <name>Tiered Cache Settings</name>
  <description>Settings from files, properties and the environment</description>

  <dependencies>
    <dependency>
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-kafka-sync</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.typesafe</groupId>
      <artifactId>config</artifactId>
      <version>1.4.10</version>
    </dependency>

    <dependency>
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <!-- What an application would have on its module path, for ModulePathTest. -->
            <phase>generate-test-resources</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/runtime.classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
