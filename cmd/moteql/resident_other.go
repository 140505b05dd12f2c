//go:build !linux

package main

func shedStartUpCode() {}
