-- 1. A wide aggregate over almost every line
SELECT l_outcome, l_status, sum(l_quantity) AS units, sum(l_price) AS gross, sum(l_price * (1 - l_discount)) AS net,
  sum(l_price * (1 - l_discount) * (1 + l_tax)) AS billed, avg(l_quantity) AS mean_units, avg(l_price) AS mean_price,
  avg(l_discount) AS mean_discount, count(*) AS line_count
FROM line WHERE l_shipped <= DATE '2018-11-01' - INTERVAL '60' DAY
GROUP BY l_outcome, l_status ORDER BY l_outcome, l_status;

-- 2. The cheapest source of each part, by a correlated minimum
SELECT s_balance, s_name, n_name, p_id, s_note
FROM part, supplier, stock, nation, region
WHERE p_id = k_part AND s_id = k_supplier AND s_nation = n_id AND n_region = r_id
  AND p_size = 12 AND p_type LIKE '%zinc' AND r_name = 'region 2'
  AND k_cost = (
    SELECT min(k_cost) FROM stock, supplier, nation, region
    WHERE k_part = p_id AND s_id = k_supplier AND s_nation = n_id AND n_region = r_id AND r_name = 'region 2')
ORDER BY s_balance DESC, n_name, s_name, p_id LIMIT 100;

-- 3. The largest orders not yet shipped
SELECT l_order, sum(l_price * (1 - l_discount)) AS net, o_date
FROM customer JOIN orders ON c_id = o_customer JOIN line ON l_order = o_id
WHERE c_segment = 'mining' AND o_date < DATE '2015-04-10' AND l_shipped > DATE '2015-04-10'
GROUP BY l_order, o_date ORDER BY net DESC, l_order LIMIT 10;

-- 4. Orders with a late line, by EXISTS
SELECT o_priority, count(*) AS late FROM orders
WHERE o_date >= DATE '2013-04-01' AND o_date < DATE '2013-04-01' + INTERVAL '3' MONTH
  AND EXISTS (SELECT 1 FROM line WHERE l_order = o_id AND l_promised < l_received)
GROUP BY o_priority ORDER BY o_priority;

-- 5. Trade within one nation, over a cycle of six tables
SELECT n_name, sum(l_price * (1 - l_discount)) AS net
FROM customer, orders, line, supplier, nation, region
WHERE c_id = o_customer AND l_order = o_id AND l_supplier = s_id AND c_nation = s_nation AND s_nation = n_id
  AND n_region = r_id AND r_name = 'region 1' AND o_date >= DATE '2014-01-01' AND o_date < DATE '2015-01-01'
GROUP BY n_name ORDER BY net DESC;

-- 6. One filtered sum
SELECT sum(l_price * l_discount) AS forgone FROM line
WHERE l_shipped >= DATE '2016-01-01' AND l_shipped < DATE '2016-01-01' + INTERVAL '1' YEAR
  AND l_discount BETWEEN 0.04 - 0.01 AND 0.04 + 0.01 AND l_quantity < 20;

-- 7. Trade between two nations, with an OR across tables
SELECT seller, buyer, shipped_in, sum(net) AS net FROM (
  SELECT a.n_name AS seller, b.n_name AS buyer, extract(YEAR FROM l_shipped) AS shipped_in, l_price * (1 - l_discount) AS net
  FROM supplier, line, orders, customer, nation a, nation b
  WHERE s_id = l_supplier AND o_id = l_order AND c_id = o_customer AND s_nation = a.n_id AND c_nation = b.n_id
    AND ((a.n_name = 'nation 3' AND b.n_name = 'nation 8') OR (a.n_name = 'nation 8' AND b.n_name = 'nation 3'))
    AND l_shipped BETWEEN DATE '2015-01-01' AND DATE '2016-12-31') trade
GROUP BY seller, buyer, shipped_in ORDER BY seller, buyer, shipped_in;

-- 8. One nation's share of a market, over eight tables
SELECT ordered_in, sum(CASE WHEN seller = 'nation 7' THEN net ELSE 0 END) / sum(net) AS share FROM (
  SELECT extract(YEAR FROM o_date) AS ordered_in, l_price * (1 - l_discount) AS net, b.n_name AS seller
  FROM part, supplier, line, orders, customer, nation a, nation b, region
  WHERE p_id = l_part AND s_id = l_supplier AND l_order = o_id AND o_customer = c_id AND c_nation = a.n_id
    AND a.n_region = r_id AND s_nation = b.n_id AND r_name = 'region 2' AND p_type = 'light forged iron'
    AND o_date BETWEEN DATE '2015-01-01' AND DATE '2016-12-31') market
GROUP BY ordered_in ORDER BY ordered_in;

-- 9. Profit on parts matched by a substring
SELECT seller, ordered_in, sum(profit) AS profit FROM (
  SELECT n_name AS seller, extract(YEAR FROM o_date) AS ordered_in, l_price * (1 - l_discount) - k_cost * l_quantity AS profit
  FROM part, supplier, line, stock, orders, nation
  WHERE s_id = l_supplier AND k_supplier = l_supplier AND k_part = l_part AND p_id = l_part AND o_id = l_order
    AND s_nation = n_id AND p_name LIKE '% fern%') sales
GROUP BY seller, ordered_in ORDER BY seller, ordered_in DESC;

-- 10. The customers who return the most, grouped by many keys
SELECT c_id, c_name, sum(l_price * (1 - l_discount)) AS lost, c_balance, n_name, c_phone, c_note
FROM customer, orders, line, nation
WHERE c_id = o_customer AND l_order = o_id AND c_nation = n_id AND l_outcome = 'returned'
  AND o_date >= DATE '2014-07-01' AND o_date < DATE '2014-10-01'
GROUP BY c_id, c_name, c_balance, c_phone, n_name, c_note ORDER BY lost DESC, c_id LIMIT 20;

-- 11. Stock worth more than most, by a subquery in HAVING
SELECT k_part, sum(k_cost * k_count) AS worth FROM stock, supplier, nation
WHERE k_supplier = s_id AND s_nation = n_id AND n_name = 'nation 11'
GROUP BY k_part
HAVING sum(k_cost * k_count) > (
  SELECT max(k_cost * k_count) * 0.8 FROM stock, supplier, nation
  WHERE k_supplier = s_id AND s_nation = n_id AND n_name = 'nation 11')
ORDER BY worth DESC, k_part;

-- 12. Conditional counts, with comparisons between columns
SELECT l_mode, sum(CASE WHEN o_priority IN ('first', 'second') THEN 1 ELSE 0 END) AS pressing,
  sum(CASE WHEN o_priority <> 'first' AND o_priority <> 'second' THEN 1 ELSE 0 END) AS ordinary
FROM orders JOIN line ON o_id = l_order
WHERE l_mode IN ('post', 'sea') AND l_promised < l_received AND l_shipped < l_promised
  AND l_received >= DATE '2017-01-01' AND l_received < DATE '2018-01-01'
GROUP BY l_mode ORDER BY l_mode;

-- 13. A histogram over an outer join
SELECT placed, count(*) AS customers FROM (
  SELECT c_id, count(o_id) AS placed
  FROM customer LEFT JOIN orders ON c_id = o_customer AND o_note NOT LIKE '%urgent%refund%'
  GROUP BY c_id) each_customer
GROUP BY placed ORDER BY customers DESC, placed DESC;

-- 14. A ratio of two sums
SELECT 100.00 * sum(CASE WHEN p_type LIKE 'sale%' THEN l_price * (1 - l_discount) ELSE 0 END)
  / sum(l_price * (1 - l_discount)) AS on_sale
FROM line JOIN part ON l_part = p_id WHERE l_shipped >= DATE '2015-06-01' AND l_shipped < DATE '2015-07-01';

-- 15. The best supplier, from a WITH query read twice
WITH takings AS (
  SELECT l_supplier AS seller, sum(l_price * (1 - l_discount)) AS net FROM line
  WHERE l_shipped >= DATE '2016-04-01' AND l_shipped < DATE '2016-07-01' GROUP BY l_supplier)
SELECT s_id, s_name, net FROM supplier, takings
WHERE s_id = seller AND net = (SELECT max(net) FROM takings) ORDER BY s_id;

-- 16. A distinct count, with NOT IN
SELECT p_brand, p_type, p_size, count(DISTINCT k_supplier) AS sources FROM stock JOIN part ON p_id = k_part
WHERE p_brand <> 'brand 4' AND p_type NOT LIKE 'plain rolled%' AND p_size IN (2, 7, 11, 20, 26, 33, 41, 48)
  AND k_supplier NOT IN (SELECT s_id FROM supplier WHERE s_note LIKE '%late%claim%')
GROUP BY p_brand, p_type, p_size ORDER BY sources DESC, p_brand, p_type, p_size;

-- 17. Small lines, by a correlated average
SELECT sum(l_price) / 7.0 AS yearly FROM line, part
WHERE p_id = l_part AND p_brand = 'brand 9' AND p_pack = 'jar'
  AND l_quantity < (SELECT 0.25 * avg(l_quantity) FROM line WHERE l_part = p_id);

-- 18. Large orders, by IN over a grouped subquery
SELECT c_name, c_id, o_id, o_date, o_total, sum(l_quantity) AS units FROM customer, orders, line
WHERE c_id = o_customer AND o_id = l_order
  AND o_id IN (SELECT l_order FROM line GROUP BY l_order HAVING sum(l_quantity) > 165)
GROUP BY c_name, c_id, o_id, o_date, o_total ORDER BY o_total DESC, o_id LIMIT 100;

-- 19. A join hidden in three alternatives
SELECT sum(l_price * (1 - l_discount)) AS net FROM line, part
WHERE (p_id = l_part AND p_brand = 'brand 1' AND p_pack IN ('bag', 'box', 'can') AND l_quantity BETWEEN 2 AND 12
    AND p_size BETWEEN 1 AND 10 AND l_mode IN ('air', 'drone') AND l_handover = 'door')
  OR (p_id = l_part AND p_brand = 'brand 13' AND p_pack IN ('crate', 'drum', 'jar') AND l_quantity BETWEEN 12 AND 22
    AND p_size BETWEEN 1 AND 20 AND l_mode IN ('air', 'drone') AND l_handover = 'door')
  OR (p_id = l_part AND p_brand = 'brand 22' AND p_pack IN ('sack', 'tube') AND l_quantity BETWEEN 22 AND 32
    AND p_size BETWEEN 1 AND 30 AND l_mode IN ('air', 'drone') AND l_handover = 'door');

-- 20. Overstocked suppliers, by nested subqueries
SELECT s_name, s_note FROM supplier JOIN nation ON s_nation = n_id
WHERE n_name = 'nation 6' AND s_id IN (
  SELECT k_supplier FROM stock
  WHERE k_part IN (SELECT p_id FROM part WHERE p_name LIKE 'cedar%')
    AND k_count > (
      SELECT 0.5 * sum(l_quantity) FROM line
      WHERE l_part = k_part AND l_supplier = k_supplier AND l_shipped >= DATE '2014-01-01' AND l_shipped < DATE '2015-01-01'))
ORDER BY s_name;

-- 21. The only late supplier of an order, by EXISTS and NOT EXISTS
SELECT s_name, count(*) AS delays FROM supplier, line own, orders, nation
WHERE s_id = own.l_supplier AND o_id = own.l_order AND s_nation = n_id AND n_name = 'nation 20'
  AND o_status = 'done' AND own.l_received > own.l_promised
  AND EXISTS (SELECT 1 FROM line other WHERE other.l_order = own.l_order AND other.l_supplier <> own.l_supplier)
  AND NOT EXISTS (
    SELECT 1 FROM line late
    WHERE late.l_order = own.l_order AND late.l_supplier <> own.l_supplier AND late.l_received > late.l_promised)
GROUP BY s_name ORDER BY delays DESC, s_name LIMIT 100;

-- 22. Well-off customers with no orders
SELECT area, count(*) AS customers, sum(c_balance) AS balance FROM (
  SELECT substring(c_phone FROM 1 FOR 2) AS area, c_balance FROM customer
  WHERE substring(c_phone FROM 1 FOR 2) IN ('11', '14', '19', '22', '26', '28', '33')
    AND c_balance > (
      SELECT avg(c_balance) FROM customer
      WHERE c_balance > 0.00 AND substring(c_phone FROM 1 FOR 2) IN ('11', '14', '19', '22', '26', '28', '33'))
    AND NOT EXISTS (SELECT 1 FROM orders WHERE o_customer = c_id)) idle
GROUP BY area ORDER BY area;
