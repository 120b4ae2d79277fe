package main

func everyTool(*bench) {}
