package com.example.shop;

import org.springframework.data.jpa.repository.JpaRepository;

public interface Brands extends JpaRepository<Brand, Long> {}
