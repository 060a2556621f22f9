module com.example {
  requires io.tieredcache.config;
  requires io.tieredcache.kafka;

  opens com.example.shop to
      io.tieredcache;
}
