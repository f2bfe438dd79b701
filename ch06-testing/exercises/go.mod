module github.com/rung/rung/ch06-testing/exercises

go 1.26.0
