package fidelity_test

// dbhub has one tool for queries and for changes, so each of these is a write to Countersign.
func execute(statement, answer string) step { return do("execute_sql", args{"sql": statement}, answer) }

func change(statement string) step { return execute(statement, "success") }

// orders has SELECT, UPDATE and the same SELECT, errors that the model mends, a slow write and a large result.
var orders = task{
	name:   "orders",
	server: dbhub,
	steps: []step{
		change("CREATE TABLE orders (id serial PRIMARY KEY, customer text NOT NULL, status text NOT NULL)"),
		change("INSERT INTO orders (customer, status) VALUES ('Dana', 'open'), ('Lee', 'open')"),
		do("search_objects", args{"object_type": "table"}, "orders"),
		execute("SELECT status FROM orders WHERE id = 1", "open"),
		change("UPDATE orders SET status = 'paid' WHERE id = 1"),
		execute("SELECT status FROM orders WHERE id = 1", "paid"),
		execute("SELCT count(*) FROM orders", "syntax error"),
		execute("SELECT count(*) FROM orders", "2"),
		execute("INSERT INTO refunds (order_id, cents) VALUES (1, 500)", "does not exist"),
		change("CREATE TABLE refunds (id serial PRIMARY KEY, order_id int REFERENCES orders, cents int)"),
		change("INSERT INTO refunds (order_id, cents) VALUES (1, 500)"),
		change("INSERT INTO refunds (order_id, cents) VALUES (1, 500)"),
		execute("DELETE FROM orders WHERE id = 1", "foreign key"),
		change("DROP TABLE refunds").where(rejects),
		change("UPDATE orders SET status = 'shipped' FROM pg_sleep(35) WHERE id = 2"),
		// The result has 900 kB.
		execute("SELECT string_agg(md5(n::text), ' ') AS export FROM generate_series(1, 27300) n", "c4ca4238a0b9"),
		execute("SELECT * FROM orders ORDER BY id", "shipped"),
		execute("SELECT sum(cents) FROM refunds", "1000"),
	},
	leaves: []string{"orders (1,Dana,paid)", "orders (2,Lee,shipped)", "refunds (2,1,500)"},
}

// payroll's agent crashes, and a write is sent while it is down. A duplicate would show as a row or in a total.
var payroll = task{
	name:   "payroll",
	server: dbhub,
	steps: []step{
		change("CREATE TABLE payments (id serial PRIMARY KEY, payee text, cents int)"),
		change("CREATE TABLE budget AS SELECT 10000 AS cents"),
		change("INSERT INTO payments (payee, cents) VALUES ('Ada', 1000)"),
		change("UPDATE budget SET cents = cents - 1000"),
		execute("SELECT cents FROM budget", "9000"),
		execute("INSRT INTO payments (payee, cents) VALUES ('Ben', 2000)", "syntax error"),
		change("INSERT INTO payments (payee, cents) VALUES ('Ben', 2000)"),
		change("UPDATE budget SET cents = cents - 2000"),
		execute("INSERT INTO payments (payee, cents) VALUES ('Cy', 3000) RETURNING payee", "Cy").
			during(agentCrashesAndMissesOutcome),
		change("UPDATE budget SET cents = cents - 3000"),
		execute("SELECT cents FROM budget", "4000"),
		change("INSERT INTO payments (payee, cents) VALUES ('Dana', 1000)"),
		change("UPDATE budget SET cents = cents - 1000"),
		execute("SELECT cents FROM budget", "3000"),
		execute("SELECT payee, cents FROM payments ORDER BY id", "Dana"),
	},
	leaves: []string{"budget (3000)", "payments (4,Dana,1000)"},
}
