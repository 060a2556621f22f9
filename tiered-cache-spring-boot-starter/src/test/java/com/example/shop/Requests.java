package com.example.shop;

import java.util.NoSuchElementException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.web.bind.annotation.ExceptionHandler;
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

  @GetMapping("/callable")
  Callable<String> onAnotherThread() {
    return this::run;
  }

  /** Spring handles the exception in a later dispatch. */
  @GetMapping("/dispatch")
  CompletableFuture<String> inALaterDispatch() {
    return CompletableFuture.failedFuture(new NoSuchElementException());
  }

  @ExceptionHandler(NoSuchElementException.class)
  String handle() throws Exception {
    return run();
  }
}
