<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tieredcache</groupId>
    <artifactId>tiered-cache-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>tiered-cache-hibernate</artifactId>
  <description>A second-level cache for Hibernate 6.6 and 7 that is right in a cluster</description>

  <properties>
    <module.name>io.tieredcache.hibernate</module.name>
    <hibernate6.version>6.6.53.Final</hibernate6.version>
    <hibernate7.version>7.4.17.Final</hibernate7.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-config</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hibernate.orm</groupId>
      <artifactId>hibernate-core</artifactId>
      <version>${hibernate6.version}</version>
      <scope>provided</scope>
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
      <groupId>io.tieredcache</groupId>
      <artifactId>tiered-cache-jcache</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hibernate.orm</groupId>
      <artifactId>hibernate-jcache</artifactId>
      <version>${hibernate6.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <org.jboss.logging.provider>slf4j</org.jboss.logging.provider>
            <h2.bindAddress>127.0.0.1</h2.bindAddress>
            <test.hibernate>${hibernate6.version}</test.hibernate>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <!-- The same classes again, so this also shows that one jar serves both lines. -->
            <id>hibernate7</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <reportNameSuffix>hibernate7</reportNameSuffix>
              <systemPropertyVariables>
                <test.hibernate>${hibernate7.version}</test.hibernate>
              </systemPropertyVariables>
              <classpathDependencyExcludes>
                <exclude>org.hibernate.*:*</exclude>
                <exclude>jakarta.*:*</exclude>
                <exclude>org.antlr:*</exclude>
                <exclude>org.glassfish.jaxb:*</exclude>
                <exclude>org.eclipse.angus:*</exclude>
                <exclude>com.sun.istack:*</exclude>
                <exclude>org.jboss.logging:*</exclude>
                <exclude>net.bytebuddy:*</exclude>
              </classpathDependencyExcludes>
              <additionalClasspathDependencies>
                <dependency>
                  <groupId>org.hibernate.orm</groupId>
                  <!-- Brings hibernate-core with it. -->
                  <artifactId>hibernate-jcache</artifactId>
                  <version>${hibernate7.version}</version>
                </dependency>
              </additionalClasspathDependencies>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Runs the suite on PostgreSQL instead of H2: see docs/hibernate.md. -->
      <id>postgresql</id>
      <activation>
        <property>
          <name>test.jdbc.url</name>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>org.postgresql</groupId>
          <artifactId>postgresql</artifactId>
          <version>42.7.15</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
