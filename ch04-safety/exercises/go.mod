module github.com/rung/rung/ch04-safety/exercises

go 1.26.0
