<?xml version="1.0" encoding="UTF-8"?>
<persistence xmlns="https://jakarta.ee/xml/ns/persistence" version="3.0">
  <persistence-unit name="shop">
    <class>io.tieredcache.hibernate.QuickStartTest$Product</class>
    <exclude-unlisted-classes>true</exclude-unlisted-classes>
    <properties>
      <property name="hibernate.cache.region.factory_class" value="tiered"/>
    </properties>
  </persistence-unit>
</persistence>
