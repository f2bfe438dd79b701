// Exercise 1.1 prints your arrows as a Mermaid diagram.
package main

import "fmt"

type arrow struct{ from, to, carries string }

func main() {
	fmt.Println("```mermaid\nsequenceDiagram\n    autonumber")
	for _, a := range arrows {
		fmt.Printf("    %s->>%s: %s\n", a.from, a.to, a.carries)
	}
	fmt.Println("```")
}
