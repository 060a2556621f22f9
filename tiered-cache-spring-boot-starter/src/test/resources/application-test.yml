server:
  address: 127.0.0.1
  port: 0
spring:
  autoconfigure:
    exclude: org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration
  main:
    banner-mode: "off"
  datasource:
    url: jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1
  jpa:
    open-in-view: true
    hibernate:
      ddl-auto: update
management:
  endpoints:
    web:
      exposure:
        include: health, caches, tieredcache
  endpoint:
    health:
      show-details: always
      probes:
        enabled: true
      group:
        readiness:
          include: readinessState, tieredCache
tieredcache:
  redis-timeout: 10s
  kafka-properties:
    request.timeout.ms: 20000
  caches:
    products:
      backup: permanent
    refreshed:
      refresh-in-background: true
    strict:
      strict-reads: true
    hasty:
      load-timeout: 100ms
