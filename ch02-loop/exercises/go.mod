module github.com/rung/rung/ch02-loop/exercises

go 1.26.0
