spring:
  application:
    name: shop
tieredcache:
  redis: ${REDIS_URL}
  kafka: ${KAFKA_BROKERS}
  defaults:
    time-to-live: 30m
  caches:
    products:
      maximum-size: 50000
