<configuration>
  <include resource="org/springframework/boot/logging/logback/defaults.xml"/>
  <appender name="errors" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{20} %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="org.apache.kafka" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="errors"/>
  </root>
</configuration>
