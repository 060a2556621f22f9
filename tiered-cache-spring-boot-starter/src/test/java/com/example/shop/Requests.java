package com.example.shop;

import java.util.concurrent.Callable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Runs a test's code inside a web request. */
@RestController
public class Requests {
  public volatile Callable<?> body;

  @GetMapping("/run")
  String run() throws Exception {
    return String.valueOf(body.call());
  }
}
